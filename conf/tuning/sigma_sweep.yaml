name: sigma_sweep
