"""What is done to a curve before the search: conversion to flux, masks and detrending."""
