"""The command. No other package imports Hydra or OmegaConf."""
