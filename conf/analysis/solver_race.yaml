name: solver_race
