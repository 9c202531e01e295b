"""Archives and times for the tests that use the fixture `fixed_reference_and_deadline`."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from ner_core.runner.archive import write_archive
from tests.support import factories

PDF = b"%PDF-1.4 a report"
# F1 1 and 1, which earns 40 + 40.
PERFECT_ARCHIVE = factories.make_word_archive("Mayor", "Senator", "Judge", "clerk")
# F1 2/3 and 1/2, which earns 26 2/3 + 25.
AVERAGE_ARCHIVE = factories.make_word_archive("Mayor")
NO_REPORT_ARCHIVE = write_archive(
    {
        "trainer.py": factories.IDLE_TRAINER.encode(),
        "tester.py": factories.make_word_tester("Mayor").encode(),
    }
)


def parse_sydney_time(text):
    local = datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Australia/Sydney"))
    return local.astimezone(UTC)


ON_TIME = parse_sydney_time("2026-05-10 12:00")
