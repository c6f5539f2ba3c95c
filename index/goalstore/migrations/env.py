"""The script that Alembic runs for each upgrade."""

from alembic import context

from goalstore import schema

context.configure(context.config.attributes["connection"], version_table=schema.version.name)
context.run_migrations()
