"""The list of dashboards, and one dashboard."""
