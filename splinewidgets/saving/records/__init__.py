"""The package's values that a file can hold, by the name that each has there.

Each area lists its `RESULTS`, which users save, their `PARTS`, and in `FROM_1` and `FROM_2` the
steps that bring a record of that format to the next.
"""

from splinewidgets.saving.records import answers, bases, functional, regression, settings

_AREAS = bases, regression, functional, answers, settings

RESULTS = {name: record for area in _AREAS for name, record in area.RESULTS.items()}
RECORDS = RESULTS | {name: record for area in _AREAS for name, record in area.PARTS.items()}

#: The steps from each old format to the next, by the record's name in the old one.
MIGRATIONS = {
    1: {name: step for area in _AREAS for name, step in area.FROM_1.items()},
    2: regression.FROM_2 | functional.FROM_2 | answers.FROM_2 | settings.FROM_2,
}
