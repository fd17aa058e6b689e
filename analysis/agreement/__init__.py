"""Agreement between raters. Each function returns None where its figure is undefined."""
