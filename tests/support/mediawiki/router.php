<?php
// Gives PHP's own web server the URLs of a Wikipedia: scripts under /w/ and pages under /wiki/.
if ( !str_starts_with( $_SERVER['REQUEST_URI'], '/wiki/' ) ) {
	return false;
}
$_SERVER['SCRIPT_NAME'] = '/w/index.php';
require getenv( 'MW_INSTALL_PATH' ) . '/index.php';
