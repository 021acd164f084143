name: nu_svr
