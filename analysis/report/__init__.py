"""An analysis for people: its conclusion in plain words, tables, figures and a methods paragraph."""

from analysis.report.findings import conclusion
from analysis.report.folder import write_report
from analysis.report.methods import methods_paragraph

__all__ = ["conclusion", "methods_paragraph", "write_report"]
