"""What early stopping saves, and whether its conclusions hold. Raters are simulated, but for the replay."""
