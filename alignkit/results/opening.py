"""The former name of `Result`, until its last users have moved."""

from alignkit.results.result import Result

StoredResult = Result
