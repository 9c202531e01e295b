"""Corpus file formats: `read` detects the format from the content, and `write` encodes one."""

from ner_core.formats.labels import convert_to_label_set, infer_label_set
from ner_core.formats.limits import STAFF_LIMITS, UPLOAD_LIMITS, FileLimits
from ner_core.formats.reading import ParsedCorpus, read, read_plain_text
from ner_core.formats.results import get_max_result_bytes, read_result
from ner_core.formats.writing import WRITERS, Writer, get_format_by_extension, write

__all__ = [
    "STAFF_LIMITS",
    "UPLOAD_LIMITS",
    "WRITERS",
    "FileLimits",
    "ParsedCorpus",
    "Writer",
    "convert_to_label_set",
    "get_format_by_extension",
    "get_max_result_bytes",
    "infer_label_set",
    "read",
    "read_plain_text",
    "read_result",
    "write",
]
