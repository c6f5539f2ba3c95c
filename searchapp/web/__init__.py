"""The Flask app: pages, API, sign-in and guards, on the plugin's public API."""
