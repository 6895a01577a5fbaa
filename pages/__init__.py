"""The app's pages: a folder for each tab."""
