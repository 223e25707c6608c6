"""A self-signed certificate for 127.0.0.1."""
import subprocess


def make_certificate(folder):
    """Returns the paths of the certificate and of its key."""
    subprocess.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=berth "
                   "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem".split(),
                   cwd=folder, check=True, capture_output=True)
    return f"{folder}/cert.pem", f"{folder}/key.pem"
