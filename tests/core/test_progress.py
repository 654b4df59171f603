import logging
import time

from alignkit.cli.progress import showing_progress


def test_a_phase_that_lasts_is_shown_once(capsys):
    log, printed = logging.getLogger("alignkit.progress"), ""
    with showing_progress(0.01):
        log.debug("Reading.")
        for _ in range(3000):
            time.sleep(0.01)
            if printed := capsys.readouterr().err:
                break
        time.sleep(0.05)
    assert printed + capsys.readouterr().err == "Reading.\n"
