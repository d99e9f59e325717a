"""The rules of the CF conventions, which most files follow."""
