#!/bin/sh
ip -brief address
