name: nu_svc
