"""Reading spreadsheets' own formats, and writing xlsx."""
