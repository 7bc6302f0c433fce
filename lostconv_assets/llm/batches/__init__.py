"""Providers' batch services, which answer many requests within a day at half price."""
