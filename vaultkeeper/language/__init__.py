"""What words mean: headings, rules, stamps and credentials, in the languages that we cover. Pure."""
