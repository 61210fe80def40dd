"""The CPU accelerator of the stock graph: the same arithmetic, without the waste."""
