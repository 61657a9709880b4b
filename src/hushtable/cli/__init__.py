"""The command line: parse, call, print. Each command imports what it needs as it runs, to start fast."""

import atexit
import gc
import signal
import sys

import typer

from hushtable.cli import audit, explain, ledger, local, preparing, preview, releasing
from hushtable.cli.printing import say
from hushtable.errors import HushtableError

app = typer.Typer(
    help="Publish figures about people under differential privacy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print local variables, which can hold exact answers
    rich_markup_mode=None,
)
app.command()(preparing.init)
app.command()(preparing.check)
app.command()(preview.preview)
app.command()(releasing.publish)
app.command()(releasing.rehearse)
app.command()(explain.explain)
app.command()(audit.audit)
app.add_typer(ledger.app, name="ledger")
app.add_typer(local.local_app, name="local")
app.add_typer(local.location_app, name="location")


def main() -> None:
    # Looking for cycles among the libraries' objects, as they load and at exit, is a fifth of a small job.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
    is_working, was_stopped = True, False

    def stop(*_: object) -> None:
        """Unwinding removes the files that can hold private rows. Tidying at exit is left to finish."""
        nonlocal was_stopped
        if is_working:
            was_stopped = True
            raise KeyboardInterrupt

    try:
        try:
            for each in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(each) != signal.SIG_IGN:
                    signal.signal(each, stop)
            app(prog_name="hushtable")
        finally:
            is_working = False
    except HushtableError as error:
        say(*f"hushtable: {error}".splitlines(), to_errors=True)
        sys.exit(error.exit_status)
    except (KeyboardInterrupt, Exception):  # libraries turn an interruption into errors of their own
        if not was_stopped:
            raise
        sys.exit(130)
