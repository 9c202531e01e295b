from tests.support.browser import (
    chromium,  # noqa: F401
    page,  # noqa: F401
)
