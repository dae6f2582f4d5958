"""The errors that users are meant to read."""


class PlantceptError(ValueError):
    """Something the user can put right. The message names the cause and, where there is one, the fix."""


class PluginError(PlantceptError):
    """A plugin is missing, broken or claimed by two packages."""


class DatasetNotFoundError(PlantceptError):
    """A dataset's files are not where they were looked for."""


class UnreadableError(PlantceptError):
    """A file is missing, empty or damaged, or is no scan."""


class ScansFailedError(PlantceptError):
    """Some scans failed. `result` is what the function made of the others, if there were any."""

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result
