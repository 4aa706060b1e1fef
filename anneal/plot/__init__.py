"""Pictures. Each function draws data on the axes that it is given."""
