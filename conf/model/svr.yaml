name: svr
