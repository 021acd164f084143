name: svc
