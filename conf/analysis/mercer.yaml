name: mercer
