"""The errors that users are meant to read."""


class PlantceptError(ValueError):
    """Something the user can put right. The message names the cause and, where there is one, the fix."""


class PluginError(PlantceptError):
    """A plugin is missing, broken or claimed by two packages."""


class DatasetNotFoundError(PlantceptError):
    """A dataset's files are not where they were looked for."""
