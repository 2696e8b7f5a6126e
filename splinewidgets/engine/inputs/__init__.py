"""The one layer through which users' data and arguments enter."""
