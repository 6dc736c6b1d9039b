"""What outsiders check a release by: signatures, the public receipt, and disclosures of single items."""
