name: wine
