#cloud-config
# A lab VM from a Debian 12 cloud image. Replace REPOSITORY with the git URL of offcpu-flame.
package_update: true
packages: [git]
runcmd:
  - [git, clone, REPOSITORY, /opt/offcpu-flame]
  - [/opt/offcpu-flame/scripts/provision.sh, --sysctl]
