name: soft_margin
