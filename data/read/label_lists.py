from docsort.data.read.labels.lists import split_lists  # noqa: F401
