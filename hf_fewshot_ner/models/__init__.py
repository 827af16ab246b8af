"""What a checkpoint needs to run. These files travel with it as remote code, so they import only each other."""
