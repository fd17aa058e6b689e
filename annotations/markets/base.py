from annotations.domain.marketplace import Exit as Exit  # TEMPORARY
