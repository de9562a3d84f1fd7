from support.stages import database, stages, stages_with

__all__ = ["database", "stages", "stages_with"]
