from annotations.fields import OneOrMore, Section, condition  # TEMPORARY

__all__ = ["OneOrMore", "Section", "condition"]
