"""Tests of skill whose error rates hold on labels that overlap."""
