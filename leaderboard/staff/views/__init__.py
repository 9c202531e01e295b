"""Staff views, in a module for each tab. The Reports pages of the Marks tab have their own."""
