name: by_hand
