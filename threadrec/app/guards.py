"""What keeps other sites from driving the app or reading from it, and the app from reaching other hosts."""

from collections.abc import Iterable

from flask import Flask, Response, abort, request

from threadrec.errors import ThreadrecError
from threadrec.sources.wiki.address import Address
from threadrec.sources.wiki.site import Wikis

_HEADERS = {
    # Forms may go elsewhere, since "Show changes" posts one to the page's wiki.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; form-action http: https:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, url: str | None) -> None:
    """Answer only under a loopback name or that of `url`, and only to the app's own pages."""
    public = Address.parse(url) if url else None

    @app.before_request
    def check() -> None:
        # Another site can point its own name at this address, and would then be the same origin.
        if not _is_ours(request.host, public):
            abort(403, "This app does not answer under that host name; its host can name it with --url.")
        own = (f"http://{request.host}", f"https://{request.host}", public and public.origin)
        if request.origin is not None and request.origin not in own:
            abort(403, "This app answers only to its own pages.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _is_ours(host: str, public: Address | None) -> bool:
    try:
        address = Address.parse(host)
    except ThreadrecError:
        return False
    return address.is_loopback or (public is not None and address.parts.hostname == public.parts.hostname)


def visitor_of(wikis: Iterable[str] | None) -> Wikis:
    """A client that reaches only these wikis, or any, with no login and no files."""
    hosts = None if wikis is None else {Address.parse(wiki).parts.netloc for wiki in wikis}
    return Wikis(allows=lambda address: hosts is None or address.parts.netloc in hosts, visitor=True)
