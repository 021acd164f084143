name: smo_platt
