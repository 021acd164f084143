name: stability
