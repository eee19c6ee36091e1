"""Work on a whole store, for whoever runs it: backup, restore and the doctor."""
