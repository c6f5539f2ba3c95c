"""How both sides keep data: array files, tables as people save them, and the database."""
