<?php
// Prints, as JSON, what MediaWiki knows about each CODE=ZONE: names, formats and a year of signature times.

require_once getenv( 'MW_INSTALL_PATH' ) . '/maintenance/Maintenance.php';

class LanguageFacts extends Maintenance {
	public function __construct() {
		parent::__construct();
		$this->addArg( 'languages', 'CODE=ZONE', true, true );
	}

	public function execute() {
		$facts = [];
		foreach ( $this->getArgs() as $argument ) {
			[ $code, $zone ] = explode( '=', $argument );
			$facts[$code] = $this->describe( $code, new DateTimeZone( $zone ) );
		}
		echo json_encode( $facts );
	}

	private function describe( string $code, DateTimeZone $zone ): array {
		$language = $this->getServiceContainer()->getLanguageFactory()->getLanguage( $code );
		$format = $language->getDateFormatString( 'both', 'default' );
		$namespaces = [];
		$names = array_flip( $language->getNamespaces() ) + $language->getNamespaceAliases();
		foreach ( $names as $name => $number ) {
			$namespaces[$number][] = strtr( $name, '_', ' ' );
		}
		$months = $times = $zoneNames = [];
		foreach ( range( 1, 12 ) as $month ) {
			$months[] = [
				$language->getMonthName( $month ),
				$language->getMonthNameGen( $month ),
				$language->getMonthAbbreviation( $month ),
			];
			$moment = new DateTimeImmutable( sprintf( '2021-%d-%d %d:07 UTC', $month, 2 * $month + 1, 2 * $month - 1 ) );
			$local = $moment->setTimezone( $zone );
			$abbreviation = $local->format( 'T' );
			$message = wfMessage( 'timezone-' . strtolower( $abbreviation ) )->inLanguage( $code )->useDatabase( false );
			$name = $message->exists() ? $message->text() : $abbreviation;
			$zoneNames[$name] = $abbreviation;
			$times[$moment->format( 'c' )] = $language->sprintfDate( $format, $local->format( 'YmdHis' ) ) . " ($name)";
		}
		return [
			'format' => $format,
			'months' => $months,
			'zone_names' => $zoneNames,
			'namespaces' => $namespaces,
			'contributions' => $language->getSpecialPageAliases()['Contributions'],
			'times' => $times,
		];
	}
}

$maintClass = LanguageFacts::class;
require_once RUN_MAINTENANCE_IF_MAIN;
