"""One folder for each feature. They import the core and not one another; only `audit` reads the others."""
