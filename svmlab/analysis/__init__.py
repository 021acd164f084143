"""Questions that need several fits and a figure of their own."""
